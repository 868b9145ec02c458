package decision

import "strconv"

// Count is a whole number that a record may lack. Zero and absent differ: only
// a latency that was measured counts towards an average.
type Count struct {
	N   uint64
	Set bool
}

// Counted returns a present Count.
func Counted(n int64) Count { return Count{N: uint64(max(n, 0)), Set: true} }

// MarshalJSON writes the number.
func (c Count) MarshalJSON() ([]byte, error) { return strconv.AppendUint(nil, c.N, 10), nil }

// UnmarshalJSON accepts a whole number or null.
func (c *Count) UnmarshalJSON(data []byte) (err error) {
	*c = Count{Set: string(data) != "null"}
	if c.Set {
		c.N, err = strconv.ParseUint(string(data), 10, 64)
	}
	return err
}
