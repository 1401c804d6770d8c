"""Stand-ins for the operators, one module for each family, with its test cases."""
