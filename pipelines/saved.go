package pipelines

import (
	"path/filepath"

	"github.com/tpipe-dev/tpipe/export/folder"
)

// SavedFile is the name of a pipeline that lies in its own result folder.
const SavedFile = "pipeline.yaml"

// Rewrite returns the text of a pipeline with the file's overrides written into it.
func (f File) Rewrite(text []byte) ([]byte, error) {
	p, document, err := f.parse(text)
	if err != nil || len(f.Overrides) == 0 {
		return text, err
	}
	return document.Text(filepath.Dir(p.file))
}

// IntoResult is Parse for a pipeline that has no file. Its run saves it in the result folder, from where it can be run again.
func (f File) IntoResult(text []byte) (*Pipeline, error) {
	p, document, err := f.parse(text)
	if err == nil {
		err = document.Set("export.dir=.")
	}
	if err == nil {
		text, err = document.Text(p.Export.Dir)
	}
	if err != nil {
		return nil, err
	}
	if p, _, err = (File{Path: filepath.Join(p.Export.Dir, SavedFile), WorkDir: f.WorkDir}).parse(text); err == nil {
		p.saved = text
	}
	return p, err
}

func (p *Pipeline) ownFiles() []folder.File {
	if p.saved == nil {
		return nil
	}
	return []folder.File{folder.Bytes(SavedFile, p.saved)}
}
