package arrowfile

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"
)

// The library allocates whatever a count in a file's metadata asks for, and one damaged count ends the process.
// So the counts are first held against the size of the metadata that would have to hold so many things.

var errCount = errors.New("its metadata counts more things than it holds")

// The slots of the fields that matter, from Arrow's File.fbs, Message.fbs and Schema.fbs.
const (
	footerSchema, footerDictionaries, footerBatches       = 1, 2, 3
	messageType, messageHeader, messageBody, messageNotes = 1, 2, 3, 4
	schemaFields, schemaNotes, fieldChildren, fieldNotes  = 1, 2, 5, 6
	dictionaryBatch, batchBufferCounts                    = 1, 4
	headerIsSchema, headerIsDictionary, headerIsBatch     = 1, 2, 3
)

// metadata is a table of a flatbuffer. Reading past its bytes panics, which File.Guard reports as damage.
type metadata struct {
	flatbuffers.Table
	room *int64 // for entries of lists, each of which takes four bytes or more
}

func readMetadata(file *io.SectionReader, at, length int64) (metadata, error) {
	if length < 4 || at < 0 || length > file.Size()-at {
		return metadata{}, io.ErrUnexpectedEOF
	}
	buffer := make([]byte, length)
	_, err := file.ReadAt(buffer, at)
	return metadata{flatbuffers.Table{Bytes: buffer, Pos: flatbuffers.GetUOffsetT(buffer)}, new(length / 4)}, err
}

func slot(field int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*field) }

func (m metadata) at(position flatbuffers.UOffsetT) metadata {
	m.Pos = m.Indirect(position)
	return m
}

func (m metadata) child(field int) metadata {
	offset := m.Offset(slot(field))
	if offset == 0 {
		panic(errors.New("its metadata lacks a part"))
	}
	return m.at(m.Pos + flatbuffers.UOffsetT(offset))
}

func (m metadata) take(count int64) {
	if *m.room -= count; count < 0 || *m.room < 0 {
		panic(errCount)
	}
}

// list returns the position of each entry of a list.
func (m metadata) list(field, entryBytes int) (positions []flatbuffers.UOffsetT) {
	offset := flatbuffers.UOffsetT(m.Offset(slot(field)))
	if offset == 0 {
		return nil
	}
	m.take(int64(m.VectorLen(offset)))
	for i := range m.VectorLen(offset) {
		positions = append(positions, m.Vector(offset)+flatbuffers.UOffsetT(i*entryBytes))
	}
	return positions
}

// verifyFields walks a schema, or a field with its children.
func (m metadata) verifyFields(fields, notes, depth int) {
	const deepest = 64
	if m.list(notes, 4); depth > deepest {
		panic(errCount)
	}
	for _, position := range m.list(fields, 4) {
		m.at(position).verifyFields(fieldChildren, fieldNotes, depth+1)
	}
}

// verifyMessage returns where the message at an offset ends, or io.EOF if there is none.
func verifyMessage(file *io.SectionReader, at int64) (end int64, err error) {
	length := int32(-1)
	for i := 0; i < 2 && length == -1 && err == nil; i++ { // all but the oldest files have a -1 before the length
		err, at = binary.Read(io.NewSectionReader(file, at, 4), binary.LittleEndian, &length), at+4
	}
	if err != nil || length == 0 {
		return 0, io.EOF
	}
	m, err := readMetadata(file, at, int64(length))
	if err != nil {
		return 0, err
	}
	m.list(messageNotes, 4)
	switch header := m.child(messageHeader); m.GetByteSlot(slot(messageType), 0) {
	case headerIsSchema:
		header.verifyFields(schemaFields, schemaNotes, 0)
	case headerIsDictionary:
		header = header.child(dictionaryBatch)
		fallthrough
	case headerIsBatch:
		for _, position := range header.list(batchBufferCounts, 8) {
			m.take(m.GetInt64(position))
		}
	}
	return at + int64(length) + min(max(0, m.GetInt64Slot(slot(messageBody), 0)), file.Size()), nil
}

func verifyStream(file *io.SectionReader) (err error) {
	for at := int64(0); err == nil; {
		at, err = verifyMessage(file, at)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func verifyFile(file *io.SectionReader) error {
	const blockBytes = 24
	var length int32
	end := file.Size() - int64(4+len(ipc.Magic))
	if err := binary.Read(io.NewSectionReader(file, end, 4), binary.LittleEndian, &length); err != nil {
		return err
	}
	footer, err := readMetadata(file, end-int64(length), int64(length))
	if err != nil {
		return err
	}
	footer.child(footerSchema).verifyFields(schemaFields, schemaNotes, 0)
	for _, block := range append(footer.list(footerDictionaries, blockBytes), footer.list(footerBatches, blockBytes)...) {
		if _, err := verifyMessage(file, footer.GetInt64(block)); err != nil {
			return err
		}
	}
	return nil
}
