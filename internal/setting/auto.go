package setting

import "encoding/json"

// Auto is the value of a number that is left to the program.
const Auto = -1

const autoJSON = `"auto"`

// MarshalAuto spells a number that may be Auto.
func MarshalAuto[T ~int | ~float64](v T) ([]byte, error) {
	if v == Auto {
		return []byte(autoJSON), nil
	}
	return json.Marshal(float64(v))
}

// UnmarshalAuto is the reverse of MarshalAuto.
func UnmarshalAuto[T ~int | ~float64](text []byte, v *T) (err error) {
	number := float64(Auto)
	if string(text) != autoJSON {
		err = json.Unmarshal(text, &number)
	}
	*v = T(number)
	return err
}
