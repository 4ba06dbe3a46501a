# Shares of the walks in a status.json, in percent. Some of these ends occur only in release 0.1.0.

def share(count): 1000 * count / ([(.walks.ended | add), 1] | max) | round / 10;
def ended(names): [.walks.ended[names] // 0] | add;

# A walk that gave no branches, or a sample that was lost for want of its mapping.
def void_count: ended("undecoded", "evicted", "mappings_busy", "not_64_bit") + (.lost.unknown_mapping // 0);

def void: share(void_count);
def void_or_undecoded: share(void_count + ended("new_code", "generated_code"));
def unsupported: share(ended("unsupported_instruction"));
