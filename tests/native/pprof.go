// Prints a profile as folded stacks with nanoseconds, using pprof's own reader.
package main

import (
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/google/pprof/profile"
)

func main() {
	parsed, err := profile.Parse(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	for _, sample := range parsed.Sample {
		var frames []string
		for _, location := range sample.Location {
			frames = append([]string{location.Line[0].Function.Name}, frames...)
		}
		fmt.Println(strings.Join(frames, ";"), sample.Value[len(sample.Value)-1])
	}
}
