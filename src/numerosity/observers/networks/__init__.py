"""Torch models: loading, recording and training them."""
