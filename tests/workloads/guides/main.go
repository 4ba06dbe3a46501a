// The program of the Go guide: calls through an interface for two seconds of CPU time.
package main

import "syscall"

type shape interface{ area() int }

type square struct{ side int }

type triangle struct{ base, height int }

func (s *square) area() int   { return s.side * s.side }
func (t *triangle) area() int { return t.base * t.height / 2 }

//go:noinline
func total(shapes []shape) (sum int) {
	for _, s := range shapes {
		sum += s.area()
	}
	return sum
}

func main() {
	shapes := []shape{&triangle{3, 4}}
	for side := 0; side < 100; side++ {
		shapes = append(shapes, &square{side})
	}
	for used := (syscall.Rusage{}); used.Utime.Sec < 2; syscall.Getrusage(0, &used) {
		for round := 0; round < 10000; round++ {
			total(shapes)
		}
	}
}
