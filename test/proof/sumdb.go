// Judges Custody's notes and proofs with Go's own checksum-database packages.
// It reads a JSON array of cases, and prints whether each was accepted.
package main

import (
	"encoding/json"
	"log"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

// With Old, a consistency proof. With Entry, an inclusion proof. With neither, only a checkpoint.
type testCase struct {
	Key, Checkpoint, Old, Entry string
	Seq                         int64
	Proof                       []tlog.Hash
}

func open(key, checkpoint string) (tree tlog.Tree, err error) {
	verifier, err := note.NewVerifier(key)
	if err != nil {
		return
	}
	signed, err := note.Open([]byte(checkpoint), note.VerifierList(verifier))
	if err != nil {
		return
	}
	lines := strings.Split(signed.Text, "\n")
	if tree.N, err = strconv.ParseInt(lines[1], 10, 64); err == nil {
		tree.Hash, err = tlog.ParseHash(lines[2])
	}
	return
}

func check(c testCase) error {
	tree, err := open(c.Key, c.Checkpoint)
	if err == nil && c.Entry != "" {
		return tlog.CheckRecord(c.Proof, tree.N, tree.Hash, c.Seq, tlog.RecordHash([]byte(c.Entry)))
	}
	if err != nil || c.Old == "" {
		return err
	}
	old, err := open(c.Key, c.Old)
	if err != nil {
		return err
	}
	return tlog.CheckTree(c.Proof, tree.N, tree.Hash, old.N, old.Hash)
}

func main() {
	var cases []testCase
	if err := json.NewDecoder(os.Stdin).Decode(&cases); err != nil {
		log.Fatal(err)
	}
	accepted := make([]bool, len(cases))
	for at, c := range cases {
		accepted[at] = check(c) == nil
	}
	json.NewEncoder(os.Stdout).Encode(accepted)
}
