# From the rows that timing.sh writes, slurped, to ratios of CPU time with 95% intervals.
#
# The unit of replication is a link order: each gives one ratio to the plain build, as the geometric
# mean over the jobs. Intervals are Student's over those, so they cover the luck of layout and the
# machine's noise, but not the choice of jobs, nor that of another recording.

def mean: add / length;

# The two-sided 95% point of Student's distribution. Past the table, Fisher's expansion is within 0.002.
def student($degrees):
  [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262][$degrees - 1]
  // 1.96 + 2.372 / $degrees + 2.823 / pow($degrees; 2) + 2.556 / pow($degrees; 3);

# From independent observations to their mean and its interval.
def interval:
  mean as $mean | length as $count
  | (if $count < 2 then null
     else (map(pow(. - $mean; 2)) | add / ($count - 1) / $count | sqrt) * student($count - 1) end) as $half
  | {value: $mean, low: (if $half then $mean - $half else null end),
     high: (if $half then $mean + $half else null end)};

# From rows with `log_ratio` to one mean for each order.
def by_order: group_by(.order) | map(map(.log_ratio) | mean);

def ratio: by_order | interval | map_values(if . then exp else null end);

# The part of the gain of $ceiling that the input gains; both are by order. The interval is the
# delta method's, which holds while the ceiling's gain is well above its own noise.
def share($ceiling):
  [map(1 - exp), ($ceiling | map(1 - exp))] as [$ours, $theirs]
  | ($theirs | mean) as $most
  | if $most <= 0 then null
    else (($ours | mean) / $most) as $share
      | [$ours, $theirs] | transpose | map($share + (.[0] - $share * .[1]) / $most) | interval
    end;

# Groups by f, in the order of first appearance.
def groups(f): to_entries | group_by(.value | f) | sort_by(.[0].key) | map(map(.value));

# The rows that shares are of: for each program the better instrumented build, or in a study of drift the fresh profile.
def ceiling:
  (if any(.build | startswith("stale")) then "lookahead" else "instrumented" end) as $name
  | map(select(.build | startswith($name))) | groups(.program)
  | map(groups(.build) | min_by(map(.log_ratio) | mean)) | add // [];

def builds:
  (ceiling | by_order) as $ceiling
  | groups(.build) | map(select(.[0].build != "plain")
    | {build: .[0].build, ratio: ratio, share: (if $ceiling == [] then null else by_order | share($ceiling) end)});

# The kernel tells user time by a few ticks, which is far too rough for one run. So all runs of a job
# give one share of system time together, and each build is taken to spend as long in the kernel.
def in_user_time: groups(.job)
  | map(((map(.seconds - .user_seconds) | mean) / (map(select(.build == "plain").seconds) | mean)) as $system
    | .[] | .log_ratio = (((.log_ratio | exp) - $system) / (1 - $system) | log));

# Every program weighs the same, whatever its number of jobs.
def per_program: groups([.program, .build, .order]) | map(.[0] + {log_ratio: (map(.log_ratio) | mean)});

(map(select(.kind == "timing")) | groups([.program, .compiler, .set, .job, .order])
 | map((.[] | select(.build == "plain").seconds) as $plain | .[] | .log_ratio = (.seconds / $plain | log))) as $timings
| {
  programs: ($timings | groups([.program, .compiler, .set]) | map((.[0] | {program, compiler, set}) + {
    builds: builds,
    user_builds: (if all(.user_seconds) and any(.user_seconds > 0) then in_user_time | builds else null end),
    jobs: (groups(.job) | map({job: .[0].job, plain_seconds: (map(select(.build == "plain").seconds) | mean),
      builds: (builds | map(del(.share)))}))})),
  means: ($timings | groups([.compiler, .set]) | map((.[0] | {compiler, set}) + {
    programs: (map(.program) | unique), builds: (per_program | builds)})),
  recordings: map(select(.kind == "recording") | del(.kind)),
  timings: ($timings | map(del(.kind, .log_ratio)))
}
