// Appends to Tessera's POSIX store from many callers, each of which waits until its entry is durable.
// It prints the entries a second.
package main

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"log"
	"sync"
	"time"

	"github.com/transparency-dev/tessera"
	"github.com/transparency-dev/tessera/storage/posix"
	"golang.org/x/mod/sumdb/note"
)

var (
	folder    = flag.String("folder", "", "an empty folder for the log")
	callers   = flag.Int("callers", 64, "how many callers append at once")
	each      = flag.Int("each", 100, "how many entries each caller appends")
	size      = flag.Int("bytes", 1000, "the size of an entry")
	batchSize = flag.Uint("batch-size", tessera.DefaultBatchMaxSize, "the most entries in a batch")
	batchAge  = flag.Duration("batch-age", tessera.DefaultBatchMaxAge, "the longest wait for a batch to fill")
)

func main() {
	flag.Parse()
	ctx := context.Background()
	appender, reader := open(ctx)
	count := *callers * *each

	// The content is made before the clock starts.
	content := make([]byte, count+*size)
	must(rand.Read(content))

	started := time.Now()
	var group sync.WaitGroup
	for caller := range *callers {
		group.Add(1)
		go func() {
			defer group.Done()
			for at := caller * *each; at < (caller+1)**each; at++ {
				// The future resolves once the entry and the tree are synced. Like Custody's callers, these
				// do not wait for a signed checkpoint.
				must(appender.Add(ctx, tessera.NewEntry(content[at:at+*size]))())
			}
		}()
	}
	group.Wait()
	elapsed := time.Since(started)

	if stored := must(reader.IntegratedSize(ctx)); stored != uint64(count) {
		log.Fatalf("The log holds %d of %d entries.", stored, count)
	}
	fmt.Println(float64(count) / elapsed.Seconds())
}

func open(ctx context.Context) (*tessera.Appender, tessera.LogReader) {
	key, _, err := note.GenerateKey(rand.Reader, "bench")
	check(err)
	options := tessera.NewAppendOptions().
		WithCheckpointSigner(must(note.NewSigner(key))).
		WithBatching(*batchSize, *batchAge)
	appender, _, reader, err := tessera.NewAppender(ctx, must(posix.New(ctx, posix.Config{Path: *folder})), options)
	check(err)
	return appender, reader
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
