package decision

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxLineBytes is the most that is read of one line. It is far above
// [MaxRecordBytes] because ado-aw's engine does not bound its details.
const MaxLineBytes = 64 << 10

// Line is a line of an artifact, without the white space around it.
type Line struct {
	Number int
	// Text is valid until the next line is read.
	Text []byte
	// Cut is true if the line went on past [MaxLineBytes].
	Cut bool
}

// Lines yields the lines that are not blank, in constant memory. The text is
// UTF-8 or, with a byte order mark, UTF-16.
func Lines(r io.Reader) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		in := bufio.NewReaderSize(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), MaxLineBytes)
		for number := 1; ; number++ {
			text, err := in.ReadSlice('\n')
			line := Line{Number: number, Text: bytes.TrimSpace(text), Cut: errors.Is(err, bufio.ErrBufferFull)}
			if (len(line.Text) > 0 || line.Cut) && !yield(line, nil) {
				return
			}
			for errors.Is(err, bufio.ErrBufferFull) {
				_, err = in.ReadSlice('\n')
			}
			if err != nil {
				if !errors.Is(err, io.EOF) {
					yield(Line{}, err)
				}
				return
			}
		}
	}
}
