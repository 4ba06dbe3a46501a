# zsh -f type_with_tab.zsh SHELL-COMMAND LINE...
#
# Types each LINE and a tab into that shell, and prints the words that the line then has.

zmodload zsh/zpty
export TERM=dumb HISTFILE=/dev/null INPUTRC=/dev/null
zpty shell $1
zpty -w shell 'echo "rea""dy"'
zpty -r shell answer '*ready*'
for line in ${@:2}; do
	# Control-A goes to the start of the line, and Control-E to its end.
	zpty -w shell "$line"$'\t\C-aecho "<""<" \C-e ">"">"'
	zpty -r shell answer '*<< * >>*'
	print -r -- ${${answer##*<< }%% >>*}
done
zpty -d shell
