"""gridplan in the forms that other frameworks call. None of them is imported here."""
