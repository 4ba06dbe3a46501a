// What C++ adds to debug info: templates, lambdas, constructors, exceptions, local functions and
// initializers. With -DSECOND_UNIT it gives a second unit, which repeats names of the first.
#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>
#include <stdexcept>
#include <vector>

namespace geometry
{
struct Shape {
	virtual ~Shape() = default;
	virtual long area() const = 0;
};

template <int Sides> struct Polygon : Shape {
	explicit Polygon(long side) : side(side)
	{
		if (side < 0)
			throw std::invalid_argument("negative side");
	}

	long area() const override
	{
		return Sides * side * side / 4;
	}

	long side;
};
} // namespace geometry

long sum_of_areas(long count);

#ifdef SECOND_UNIT

static __attribute__((noinline)) long scramble(long value)
{
	long mixed = value;

	for (int round = 0; round < value % 4; round++)
		mixed = mixed * 31 + round;
	return mixed % 100;
}

long sum_of_areas(long count)
{
	std::vector<std::unique_ptr<geometry::Shape>> shapes;
	long sum = 0;

	for (long i = 0; i < count; i++) {
		if (i % 3)
			shapes.push_back(std::make_unique<geometry::Polygon<4>>(scramble(i)));
		else
			shapes.push_back(std::make_unique<geometry::Polygon<6>>(i));
	}
	for (const auto &shape : shapes)
		sum += shape->area();
	return sum;
}

#else

static std::map<long, long> histogram;
static volatile long sink;

// 90 to 10
static __attribute__((noinline)) void tilt(long value)
{
	if (value % 10) {
		sink = sink + 1;
	} else {
		sink = sink * 3;
		sink = sink ^ 5;
	}
}

static __attribute__((noinline)) long scramble(long value)
{
	tilt(value);
	return value * 7919 % 1009;
}

// 80 to 20
struct Tally {
	__attribute__((always_inline)) explicit Tally(long value)
	{
		if (value % 5) {
			sink = sink + 2;
		} else {
			sink = sink * 7;
			sink = sink ^ 9;
		}
	}
};

__attribute__((noinline)) void construct(long value)
{
	Tally tally(value);
}

namespace
{
__attribute__((noinline)) long median(std::vector<long> values)
{
	std::sort(values.begin(), values.end(), [](long a, long b) { return a > b; });
	return values[values.size() / 2];
}
} // namespace

int main(int argc, char **argv)
{
	long rounds = argc > 1 ? std::atol(argv[1]) : 0;

	for (long round = 0; round < rounds; round++) {
		std::vector<long> values(50);
		long next = round;

		for (long &value : values) {
			construct(next);
			value = scramble(next++);
		}
		try {
			histogram[median(values) % 16] += geometry::Polygon<4>(round).area();
		} catch (const std::invalid_argument &) {
			return 1;
		}
		sink = sum_of_areas(8);
	}
	return 0;
}

#endif
