// Every kind of C++ function. Each calls hit() with a number of its own, four times out of five.
// It is linked with kinds.c, which has the kinds of C.
#include <coroutine>

#define APART __attribute__((noinline))

extern "C" {
extern volatile unsigned sink, turn;
void hit(int kind) noexcept;
void run_c_kinds(unsigned x);
}

APART static void local(unsigned x)
{
	if (turn % 5)
		hit(20); // static
	sink = x;
}

static inline void local_inlined(unsigned x)
{
	if (turn % 5)
		hit(21); // static-inlined
	sink = x;
}

namespace
{
struct Hidden {
	APART void method(unsigned x);
};

void Hidden::method(unsigned x)
{
	if (turn % 5)
		hit(22); // anonymous-namespace
	sink = x;
}
} // namespace

template <int Kind> APART void generic(unsigned x)
{
	if (turn % 5)
		hit(Kind);
	sink = x;
}

struct Apart {
	APART explicit Apart(unsigned x);
	APART virtual ~Apart();
	APART virtual void method();
	APART void operator+=(unsigned step);
	unsigned x;
};

Apart::Apart(unsigned x) : x(x)
{
	if (turn % 5)
		hit(24); // constructor
	sink = x;
}

Apart::~Apart()
{
	if (turn % 5)
		hit(25); // destructor
	sink = x;
}

void Apart::method()
{
	if (turn % 5)
		hit(26); // virtual
	sink = x;
}

void Apart::operator+=(unsigned step)
{
	if (turn % 5)
		hit(27); // operator
	sink = step;
}

struct Inlined {
	explicit Inlined(unsigned x);
	~Inlined();
	unsigned x;
};

inline Inlined::Inlined(unsigned x) : x(x)
{
	if (turn % 5)
		hit(28); // constructor-inlined
	sink = x;
}

inline Inlined::~Inlined()
{
	if (turn % 5)
		hit(29); // destructor-inlined
	sink = x;
}

template <class T> struct Box {
	template <class U> Box(U x, T *)
	{
		if (turn % 5)
			hit(30); // template-constructor-inlined
		sink = x;
	}
};

struct Derived : virtual Apart {
	APART explicit Derived(unsigned x) : Apart(x)
	{
		if (turn % 5)
			hit(31); // constructor-with-virtual-base
		sink = x;
	}
};

APART void construct(unsigned x)
{
	Inlined inlined(x);
	Box<Apart> box(x, nullptr);
}

APART void lambdas(unsigned x)
{
	auto apart = [](unsigned y) APART {
		if (turn % 5)
			hit(32); // lambda
		sink = y;
	};
	auto inlined = [&]() {
		if (turn % 5)
			hit(33); // lambda-inlined
		sink = x;
	};
	auto any = [x](auto y) APART {
		if (turn % 5)
			hit(34); // generic-lambda
		sink = x;
	};
	auto outer = [x]() APART {
		sink = x;

		auto inner = [x]() APART {
			if (turn % 5)
				hit(35); // nested-lambda
			sink = x;
		};

		inner();
	};
	// clang-format off
	auto wrapped = [x,
			&any
		       ](unsigned y)
		APART
	{
		if (turn % 5)
			hit(42); // lambda-with-long-head
		sink = x + y;
	};
	// clang-format on
	struct Local {
		APART static void method(unsigned y)
		{
			if (turn % 5)
				hit(36); // local-class
			sink = y;
		}
	};

	apart(x);
	inlined();
	any(x);
	outer();
	wrapped(x);
	Local::method(x);
	local_inlined(x);
}

template <class T> APART void lambda_in_template(T x)
{
	sink = x;

	auto apart = [](T y) APART {
		if (turn % 5)
			hit(37); // lambda-in-template
		sink = y;
	};

	apart(x);
}

struct Task {
	struct promise_type {
		Task get_return_object()
		{
			return { std::coroutine_handle<promise_type>::from_promise(*this) };
		}
		std::suspend_always initial_suspend()
		{
			return {};
		}
		std::suspend_always final_suspend() noexcept
		{
			return {};
		}
		void unhandled_exception()
		{
		}
	};
	std::coroutine_handle<promise_type> handle;
};

APART Task pump()
{
	for (unsigned x = 0;; x++) {
		for (unsigned i = 0; i < 8 + x % 2; i++) {
			if (turn % 5)
				hit(38); // coroutine
			sink = x;
		}
		co_await std::suspend_always{};
	}
}

APART void spread(unsigned x)
{
	sink = x;
#pragma omp parallel firstprivate(x)
	for (unsigned i = 0; i < 30 + x % 2; i++) {
		if (turn % 5)
			hit(39); // openmp-c++
		sink = x;
	}
}

__attribute__((target_clones("sse4.2", "default"))) void multiplied(unsigned x)
{
	if (turn % 5)
		hit(40); // target-clones-c++
	sink = x;
}

__attribute__((target("default"))) void versioned(unsigned x)
{
	sink = x;
}

__attribute__((target("sse4.2"))) void versioned(unsigned x)
{
	if (turn % 5)
		hit(41); // target-version
	sink = x;
}

int main()
{
	Task task = pump();

	for (unsigned x = 0;; x++) {
		Derived object(x);
		Apart *volatile pointer = &object;

		turn = x;
		run_c_kinds(x);
		local(x);
		Hidden().method(x);
		generic<23>(x); // template
		pointer->method();
		object += x;
		construct(x);
		lambdas(x);
		lambda_in_template(x);
		task.handle.resume();
		spread(x);
		multiplied(x);
		versioned(x);
	}
}
