/* A line without an instruction, and lines that never run. Runs without end. */
#define OUT_OF_LINE __attribute__((noinline))

static volatile unsigned long sink;

void merged(unsigned long i);
void one_sided(unsigned long i);

static OUT_OF_LINE void other(void)
{
	sink ^= 2;
}

/* 90 to 10. The constant folds into the store, so its line has only a marker. */
OUT_OF_LINE void merged(unsigned long i)
{
	if (i % 10) {
		const unsigned long usual = 3;

		sink = usual;
		return;
	}
	other();
	sink += 1;
}

/* 0 to 100 */
OUT_OF_LINE void one_sided(unsigned long i)
{
	if (i >> 60) {
		other();
		sink *= 5;
	} else {
		sink += 7;
	}
}

int main(void)
{
	for (unsigned long i = 0;; i++) {
		merged(i);
		one_sided(i);
	}
}
