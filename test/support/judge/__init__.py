"""Random programs, correct or not, on which the checks must agree with the interpreter."""
