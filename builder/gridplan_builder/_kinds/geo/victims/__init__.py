"""What both versions of the rescue share: its numbered stops, quick plans and a worked solution."""
