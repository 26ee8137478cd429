# All the cards in one frame.
float64 stamp_s
Intrinsics lens
Detection[] cards
