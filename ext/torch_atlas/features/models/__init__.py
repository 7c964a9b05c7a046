"""Lists the operators that export leaves of a user's model, and foresees how the model fares on each runtime.

The worker exports the model, applies a table, and tries ways out of each overload that the op set lacks. No runtime is
given the model: ``outlooks`` compares its steps with those of the calls that were tried one at a time.
"""
