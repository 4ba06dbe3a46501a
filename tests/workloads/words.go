// Maps, sorting, formatting and floating point, without end.
package main

import (
	"fmt"
	"math"
	"runtime"
	"sort"
	"strings"
)

// Keeps the work on the main thread, which is the one that a checker follows.
func init() { runtime.LockOSThread() }

func main() {
	for seed := uint64(1); ; {
		weights := map[string]float64{}
		for i := 0; i < 20000; i++ {
			seed = seed*6364136223846793005 + 1442695040888963407
			weights[fmt.Sprintf("w%x", seed>>52)] += math.Floor(float64(seed>>40) / 3.7)
		}
		var words []string
		for word := range weights {
			words = append(words, strings.ToUpper(word))
		}
		sort.Strings(words)
		fmt.Println(strings.Count(strings.Join(words, " "), "A"), weights["w7"])
	}
}
