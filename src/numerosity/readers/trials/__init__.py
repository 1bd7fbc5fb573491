"""From a lab's rows of trials to the plain table that the analyses take."""
