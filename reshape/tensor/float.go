package tensor

import (
	"encoding/json"
	"math"
)

// Float is a number that may be missing. JSON has null for it unless it is finite.
type Float float64

// MarshalJSON implements json.Marshaler.
func (f Float) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(f)) || math.IsInf(float64(f), 0) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(f))
}

// UnmarshalJSON implements json.Unmarshaler.
func (f *Float) UnmarshalJSON(text []byte) error {
	*f = Float(math.NaN())
	return json.Unmarshal(text, (*float64)(f))
}

// Floats converts a list of numbers to or from Float.
func Floats[To, From ~float64](values []From) []To {
	if values == nil {
		return nil
	}
	converted := make([]To, len(values))
	for i, v := range values {
		converted[i] = To(v)
	}
	return converted
}
