"""What a row of an op set says, whatever format it came in."""
