/* The terms in which look-ahead speaks of floating point, for every instruction set. */
#pragma once

enum float_operation {
	FLOAT_ADD,
	FLOAT_SUBTRACT,
	FLOAT_MULTIPLY,
	FLOAT_DIVIDE,
};

/* How two floating-point numbers relate. */
enum float_order {
	ORDER_LESS = 1,
	ORDER_EQUAL = 2,
	ORDER_GREATER = 4,
	ORDER_UNORDERED = 8,
};

/* As x86's ROUNDSD encodes them. */
enum float_rounding {
	ROUND_NEAREST,
	ROUND_DOWN,
	ROUND_UP,
	ROUND_TO_ZERO,
};
