# From the results to a Markdown table of the CPU time saved, in percent.

def decimal: (. * 10 | round) as $tenths | ($tenths | fabs) as $size
  | "\(if $tenths < 0 then "−" else "" end)\($size / 10 | floor).\($size % 10)";
def saved: (100 * (1 - .value) | decimal) + (if .low then " ± \(50 * (.high - .low) | decimal)" else "" end);
def percent: if . then "\(100 * .value | round)%" + (if .low then " ± \(50 * (.high - .low) | round)" else "" end) else "" end;
def row: "| " + join(" | ") + " |";

(.programs[0].builds | map(.build)) as $builds
| (["Program", "Compiler", "Jobs"] + $builds | row, ("|---" * length + "|")),
  (.programs[] | ([.program, .compiler, .set] + (.builds | map(.ratio | saved)) | row),
    (select(.user_builds) | ["\(.program), user time", .compiler, .set] + (.user_builds | map(.ratio | saved)) | row)),
  (.means[] | select(.programs | length > 1)
    | (["Geometric mean", .compiler, .set] + (.builds | map(.ratio | saved)) | row),
      (select(.builds[0].share) | ["Share of \(if $builds | any(startswith("stale")) then "a fresh profile" else "instrumented PGO" end)'s gain", .compiler, .set] + (.builds | map(.share | percent)) | row))
