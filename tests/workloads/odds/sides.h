/* Each side of a branch calls a function of its own, so a compiler's dump shows the branch's odds.
 */
#define OUT_OF_LINE __attribute__((noipa))

#define SIDES(name)                              \
	static OUT_OF_LINE void name##_yes(void) \
	{                                        \
		sink += 1;                       \
	}                                        \
	static OUT_OF_LINE void name##_no(void)  \
	{                                        \
		sink ^= 2;                       \
	}

static volatile unsigned long sink;

void far(unsigned long i);
