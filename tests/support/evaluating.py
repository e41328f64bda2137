"""What the tests of `gridplan eval` share."""

KEY = "sk-of-the-user"


def figures(report):
    return report["graded"], report["success"], report["errors"]
