# From the results to a bar chart in SVG: the CPU time saved, with its interval.

def colours: {control: "#9aa0a6", ip: "#8ecae6", lookahead: "#0b6bcb", instrumented: "#f4a62a",
  bolt: "#2a9d58", exact: "#8e6bbf", lines: "#8ecae6", "instrumented-tuned": "#c77d0a", lto: "#8e6bbf",
  "lookahead-lto": "#2a9d58"};
def colour: colours[.] // "#c8553d";
def caption: {control: "A/A control", lookahead: "look-ahead", instrumented: "instrumented PGO",
  bolt: "look-ahead, then BOLT", exact: "exact counts", lines: "look-ahead, by lines",
  "instrumented-tuned": "instrumented, our flags", lto: "LTO alone", "lookahead-lto": "look-ahead with LTO"}[.] // .;
def saved: 100 * (1 - .);
def tenths: . * 10 | round / 10;
def text($x; $y; $anchor): "<text x=\"\($x | tenths)\" y=\"\($y)\" text-anchor=\"\($anchor)\">\(@html)</text>";
def line($x1; $y1; $x2; $y2; $colour):
  "<path d=\"M\($x1 | tenths) \($y1)L\($x2 | tenths) \($y2)\" stroke=\"\($colour)\"/>";

{left: 250, right: 780, bar: 10, gap: 12} as $size
| (.programs | map(.set) | unique | length > 1) as $names_sets
| [.programs[], (.means[] | select(.programs | length > 1) | .program = "Geometric mean")] as $groups
| ($groups[0].builds | map(.build)) as $builds
| [0, ($groups[].builds[].ratio[] | values | saved)] as $extremes
| (if ($extremes | max - min) > 15 then 5 else 2 end) as $tick
| ($extremes | min / $tick | floor * $tick) as $least
| ($extremes | max / $tick | floor * $tick + $tick) as $most
| def x: $size.left + (. - $least) / ($most - $least) * ($size.right - $size.left);
  (50 + 18 * ($builds | length / 3 | ceil)) as $top
| (($builds | length) * $size.bar + $size.gap) as $pitch
| ($top + $pitch * ($groups | length)) as $bottom
| "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 800 \($bottom + 26)\" font-family=\"sans-serif\" font-size=\"13\">",
  "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>",
  ("CPU time saved against the plain build, with 95% intervals over \(.orders) link orders" | text(400; 20; "middle")),
  ($builds | to_entries[] | (130 + .key % 3 * 200) as $x | (44 + (.key / 3 | floor) * 18) as $y
    | "<rect x=\"\($x)\" y=\"\($y - 10)\" width=\"11\" height=\"11\" fill=\"\(.value | colour)\"/>",
      (.value | caption | text($x + 16; $y; "start"))),
  (range($least; $most + 1; $tick)
    | line(x; $top - 6; x; $bottom; if . == 0 then "black" else "#e0e0e0" end),
      (x as $x | "\(.)%" | text($x; $bottom + 16; "middle"))),
  ($groups | to_entries[] | ($top + .key * $pitch) as $y | .value
    | ("\(.program), \(.compiler)\(if $names_sets then ", \(.set)" else "" end)"
        | text($size.left - 10; $y + ($pitch - $size.gap) / 2 + 4; "end")),
      (.builds | to_entries[] | ($y + .key * $size.bar) as $y | .value.build as $build | .value.ratio
        | ([0, (.value | saved)] | map(x) | sort) as [$from, $to]
        | "<rect x=\"\($from | tenths)\" y=\"\($y)\" width=\"\($to - $from | tenths)\" height=\"\($size.bar - 1)\" fill=\"\($build | colour)\"/>",
          (select(.low) | line(.low | saved | x; $y + 4.5; .high | saved | x; $y + 4.5; "black")))),
  "</svg>"
