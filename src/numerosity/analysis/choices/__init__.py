"""Analyses of what people, animals and models chose, estimated or learnt."""
