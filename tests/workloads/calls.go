// Calls that Go optimizes only by a profile, in each way that it spells a function. It has no
// imports, so that the compiler alone can build it, and runs without end.
package main

type shape interface{ area(uint64) uint64 }

// In an interface, a square is called through the wrapper (*square).area.
type square struct{ side, border uint64 }
type circle struct{ radius uint64 }

func (s square) area(x uint64) uint64  { return s.side*x + s.border }
func (c *circle) area(x uint64) uint64 { return 3 * c.radius * x }

// Like stir and cold, this is over the budget for inlining without a profile.
func mix(x uint64) uint64 {
	x = (x^x>>30)*3 + (x^x>>27)*5 + (x^x>>31)*7 + (x^x>>11)*9
	x = (x^x>>29)*3 + (x^x>>26)*5 + (x^x>>21)*7 + (x^x>>12)*9
	return (x^x>>28)*3 + (x^x>>25)*5 + (x^x>>22)*7 + (x^x>>13)*9
}

func stir[T ~uint64](x T) T {
	x = (x^x>>20)*3 + (x^x>>17)*5 + (x^x>>21)*7 + (x^x>>1)*9
	x = (x^x>>19)*3 + (x^x>>16)*5 + (x^x>>11)*7 + (x^x>>2)*9
	return (x^x>>18)*3 + (x^x>>15)*5 + (x^x>>12)*7 + (x^x>>3)*9
}

func cold(x uint64) uint64 {
	x = (x^x>>10)*3 + (x^x>>7)*5 + (x^x>>11)*7 + (x^x>>4)*9
	x = (x^x>>9)*3 + (x^x>>6)*5 + (x^x>>1)*7 + (x^x>>5)*9
	return (x^x>>8)*3 + (x^x>>5)*5 + (x^x>>2)*7 + (x^x>>6)*9
}

func rotate(x uint64) uint64 { return x*5 ^ x>>9 }

var (
	shapes = []shape{square{2, 1}, square{3, 1}, square{4, 1}, &circle{5}}
	round  = shapes[3]
	turn   = rotate
	state  uint64
)

//go:noinline
func adder(n uint64) func(uint64) uint64 {
	return func(x uint64) uint64 { return x + n }
}

//go:noinline
func step(x, i uint64, add func(uint64) uint64) uint64 {
	x += shapes[i%4].area(x)
	x += round.area(i)
	x = mix(x)
	x = stir(x)
	x = turn(x)
	x = add(x)
	x = rotate(x)
	if i == 1<<62 {
		x = cold(x)
	}
	return x
}

func main() {
	add := adder(7)
	for i := uint64(0); ; i++ {
		state = step(state, i, add)
	}
}
