Leg[] legs
Unreachable[] unreachable
