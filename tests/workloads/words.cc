// Maps, sorting, formatting and floating point: for the given rounds, or without end.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

int main(int argc, char **argv)
{
	long rounds = argc > 1 ? std::stol(argv[1]) : -1;

	for (unsigned long seed = 1; rounds--;) {
		std::unordered_map<std::string, double> weights;
		std::vector<double> sorted;

		for (int i = 0; i < 20000; i++) {
			seed = seed * 6364136223846793005 + 1442695040888963407;
			weights["w" + std::to_string(seed >> 52)] +=
				std::floor(double(seed >> 40) / 3.7);
		}

		std::map<std::string, double> ordered(weights.begin(), weights.end());

		sorted.reserve(ordered.size());
		for (const auto &entry : ordered)
			sorted.push_back(entry.second);
		std::sort(sorted.begin(), sorted.end());
		std::cout << ordered.begin()->first << ' ' << sorted[sorted.size() / 2] << '\n';
	}
}
