Stop[] latched
