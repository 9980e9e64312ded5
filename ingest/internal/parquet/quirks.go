package parquet

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/thrift/lib/go/thrift"
	"github.com/pierrec/lz4/v4"
)

// This file adds what real files need and Arrow's Go library lacks.

// The library keeps its codecs in a map with no lock, so they must be in place before any goroutine runs.
func init() {
	for _, id := range []compress.Compression{compress.Codecs.Snappy, compress.Codecs.Gzip, compress.Codecs.Brotli} {
		codec, _ := compress.GetCodec(id)
		compress.RegisterCodec(id, allowEmpty{codec, codec.(compress.StreamingCodec)})
	}
	raw, _ := compress.GetCodec(compress.Codecs.Lz4Raw)
	compress.RegisterCodec(compress.Codecs.Lz4, hadoopLZ4{raw})
}

// allowEmpty decodes no bytes to none. A version 2 page whose values are all null may have no compressed stream at all.
type allowEmpty struct {
	compress.Codec
	compress.StreamingCodec
}

func (c allowEmpty) DecodeWithError(dst, src []byte) ([]byte, error) {
	if len(src) == 0 {
		return dst[:0], nil
	}
	return compress.Decode(c.Codec, dst, src)
}

// hadoopLZ4 decodes the older of Parquet's two LZ4 codecs: blocks that each follow their two sizes, or else one bare block.
type hadoopLZ4 struct{ compress.Codec }

func (c hadoopLZ4) DecodeWithError(dst, src []byte) ([]byte, error) {
	done, rest := 0, src
	for len(rest) >= 8 {
		plain, packed := int(binary.BigEndian.Uint32(rest)), int(binary.BigEndian.Uint32(rest[4:]))
		if packed > len(rest)-8 {
			break
		}
		if n, err := lz4.UncompressBlock(rest[8:8+packed], dst[done:]); err != nil || n != plain {
			break
		}
		done, rest = done+plain, rest[8+packed:]
	}
	if len(rest) == 0 {
		return dst[:done], nil
	}
	return compress.Decode(c.Codec, dst, src)
}

// openReader opens a file, and returns the names of the columns whose logical type the library does not know.
func openReader(in *os.File, size int64) (reader *file.Reader, unknown []string, err error) {
	properties := parquet.NewReaderProperties(memory.DefaultAllocator)
	properties.BufferedStreamEnabled = true // or a whole row group is held
	options := []file.ReadOption{file.WithReadProps(properties)}
	func() {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("%v", cause)
			}
		}()
		reader, err = file.NewParquetReader(in, options...)
	}()
	if err == nil {
		return reader, nil, nil
	}
	footer, unknown := withoutUnknownTypes(in, size)
	if footer == nil {
		return nil, nil, err
	}
	footer.SetSourceFileSize(size)
	reader, err = file.NewParquetReader(in, append(options, file.WithMetadata(footer))...)
	return reader, unknown, err
}

// zero returns a new value of a type that its package does not export.
func zero[T any](*T) *T { return new(T) }

// withoutUnknownTypes reads the footer, and takes out the logical types on which the library gives up. It returns nil if there are none.
func withoutUnknownTypes(in io.ReaderAt, size int64) (_ *metadata.FileMetaData, unknown []string) {
	var end [8]byte
	_, err := in.ReadAt(end[:], size-8)
	length := int64(binary.LittleEndian.Uint32(end[:]))
	if err != nil || length > size-8 {
		return nil, nil
	}
	ctx, buffer := context.Background(), thrift.NewTMemoryBuffer()
	protocol, footer := thrift.NewTCompactProtocolConf(buffer, nil), zero(metadata.FileMetaData{}.FileMetaData)
	if _, err := buffer.ReadFrom(io.NewSectionReader(in, size-8-length, length)); err != nil || footer.Read(ctx, protocol) != nil {
		return nil, nil
	}
	for _, element := range footer.Schema {
		if element.LogicalType != nil && element.LogicalType.CountSetFieldsLogicalType() == 0 {
			element.LogicalType, unknown = nil, append(unknown, element.Name)
		}
	}
	buffer.Reset()
	if footer.ColumnOrders = nil; unknown == nil || footer.Write(ctx, protocol) != nil {
		return nil, nil
	}
	mended, _ := metadata.NewFileMetaData(buffer.Bytes(), nil)
	return mended, unknown
}

// verifyPages checks the checksums of a column chunk's pages, if its writer gave them any.
func verifyPages(in io.ReaderAt, chunk *metadata.ColumnChunkMetaData) error {
	at := chunk.DataPageOffset()
	if first := chunk.DictionaryPageOffset(); chunk.HasDictionaryPage() && first > 0 && (first < at || at == 0) {
		at = first
	}
	buffer := make([]byte, 4<<10)
	for end := at + chunk.TotalCompressedSize(); at < end; {
		n, _ := in.ReadAt(buffer, at)
		header, err := readPageHeader(buffer[:n])
		if err != nil && n == len(buffer) && n < 16<<20 { // long statistics
			buffer = make([]byte, 8*n)
			continue
		}
		if err != nil || !header.checked || header.size < 0 {
			return nil //nolint:nilerr // there is nothing to verify, and the library reports a damaged header
		}
		sum := crc32.NewIEEE()
		if _, err := io.Copy(sum, io.NewSectionReader(in, at+header.length, header.size)); err != nil {
			return err
		}
		if sum.Sum32() != header.checksum {
			return errors.New("a page of column " + chunk.PathInSchema().String() + " fails its checksum")
		}
		at += header.length + header.size
	}
	return nil
}

type pageHeader struct {
	length, size int64 // of the header, and of the page after it
	checksum     uint32
	checked      bool
}

func readPageHeader(text []byte) (h pageHeader, err error) {
	const sizeField, checksumField = 3, 4 // as parquet.thrift numbers them
	ctx, buffer := context.Background(), &thrift.TMemoryBuffer{Buffer: bytes.NewBuffer(text)}
	protocol := thrift.NewTCompactProtocolConf(buffer, &thrift.TConfiguration{MaxMessageSize: int32(len(text) + 1)})
	for _, err = protocol.ReadStructBegin(ctx); err == nil; {
		var (
			kind  thrift.TType
			field int16
			value int32
		)
		switch _, kind, field, err = protocol.ReadFieldBegin(ctx); {
		case err != nil || kind == thrift.STOP:
			h.length = int64(len(text) - buffer.Len())
			return h, err
		case field == sizeField:
			value, err = protocol.ReadI32(ctx)
			h.size = int64(value)
		case field == checksumField:
			value, err = protocol.ReadI32(ctx)
			h.checksum, h.checked = uint32(value), true
		default:
			err = protocol.Skip(ctx, kind)
		}
	}
	return h, err
}
