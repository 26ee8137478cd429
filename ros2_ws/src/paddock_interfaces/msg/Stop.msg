# An emergency stop. RESET clears every source but fleet and comms, which resume clears.
string source
string reason
