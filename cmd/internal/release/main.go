// Command release builds the release archives, and SHA256SUMS, from the top of the checkout.
//
//	go run ./cmd/internal/release [-out DIR] [-targets OS/ARCH,...] VERSION
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	out := flag.String("out", "dist", "the folder for the archives")
	targets := flag.String("targets", "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64", "the platforms")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("give the version, as in v1.0.0")
	}
	if err := release(flag.Arg(0), *out, strings.Split(*targets, ",")); err != nil {
		log.Fatal(err)
	}
}

func release(version, out string, targets []string) error {
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	var sums []byte
	for _, target := range targets {
		system, arch, _ := strings.Cut(target, "/")
		name, archive, err := build(version, system, arch)
		if err == nil {
			err = os.WriteFile(filepath.Join(out, name), archive, 0o666)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), name)
	}
	fmt.Printf("%s", sums)
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums, 0o666)
}

func build(version, system, arch string) (name string, archive []byte, err error) {
	scratch, err := os.MkdirTemp("", "tpipe-release")
	if err != nil {
		return "", nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	name = fmt.Sprintf("tpipe_%s_%s_%s", version, system, arch)
	dir := filepath.Join(scratch, name)
	command := exec.Command("go", "build", "-ldflags", "-s -w -X github.com/tpipe-dev/tpipe/pipelines.release="+version, "-trimpath",
		"-o", dir+string(filepath.Separator), "./cmd/tpipe", "./cmd/tpipe-temporal")
	command.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch)
	command.Stderr = os.Stderr
	if err := errors.Join(command.Run(), addManual(dir)); err != nil {
		return "", nil, err
	}
	var out bytes.Buffer
	if system == "windows" {
		w := zip.NewWriter(&out)
		err = errors.Join(w.AddFS(os.DirFS(scratch)), w.Close())
		return name + ".zip", out.Bytes(), err
	}
	packer := gzip.NewWriter(&out)
	w := tar.NewWriter(packer)
	err = errors.Join(w.AddFS(os.DirFS(scratch)), w.Close(), packer.Close())
	return name + ".tar.gz", out.Bytes(), err
}

func addManual(dir string) error {
	err := os.CopyFS(filepath.Join(dir, "docs"), os.DirFS("docs"))
	for _, name := range []string{"README.md", "CHANGELOG.md"} {
		text, failed := fs.ReadFile(os.DirFS("."), name)
		err = errors.Join(err, failed, os.WriteFile(filepath.Join(dir, name), text, 0o666))
	}
	return err
}
