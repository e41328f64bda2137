"""Reading a reply and grading it, by the rules of whichever kind the row names."""
