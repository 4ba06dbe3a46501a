// Parses an XML file, answers its <?query XPATH?> instructions and writes it out, again and again.
// Prints the answers and the size of the output.

#include <fstream>
#include <iostream>
#include <malloc.h>
#include <pugixml.hpp>
#include <sstream>

// Repeating a small document keeps the kernel's reading and paging out of the time.
constexpr int ROUNDS = 400;

int main(int argc, char **argv)
{
	if (argc != 2) {
		std::cerr << "usage: query FILE\n";
		return 2;
	}
	struct : pugi::xml_writer {
		size_t total = 0;
		void write(const void *, size_t size) override
		{
			total += size;
		}
	} counter;
	// Otherwise each round hands its memory back to the kernel, and faults it in again.
	mallopt(M_TRIM_THRESHOLD, 1 << 28);
	mallopt(M_MMAP_THRESHOLD, 1 << 24);
	std::ostringstream contents;
	contents << std::ifstream(argv[1]).rdbuf();
	const std::string text = contents.str();
	std::string answers;

	for (int round = 0; round < ROUNDS; round++) {
		pugi::xml_document document;
		const auto parsed = document.load_string(text.c_str(), pugi::parse_full);
		if (!parsed) {
			std::cerr << argv[1] << ": " << parsed.description() << '\n';
			return 1;
		}
		answers.clear();
		for (const pugi::xml_node query : document.children("query"))
			answers +=
				pugi::xpath_query(query.value()).evaluate_string(document) + '\n';
		document.save(counter);
	}
	std::cout << answers << counter.total << " bytes\n";
}
