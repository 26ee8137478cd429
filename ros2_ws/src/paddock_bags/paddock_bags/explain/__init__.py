"""Works out what happened in a recording, and why."""
