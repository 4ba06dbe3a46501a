# Builds app from main.c, with the profile if there is one: app.prof for clang, app.afdo for GCC.
# After adding the first profile, run `meson setup --reconfigure`.
project('app', 'c', meson_version: '>= 0.56', default_options: ['buildtype=debugoptimized'])

if meson.get_compiler('c').get_id() == 'clang'
  profile = meson.project_source_root() / 'app.prof'
  use_flag = '-fprofile-sample-use='
  tuning = '-mllvm -sample-profile-use-profi -mllvm -pgso=false -mllvm -inline-cold-callsite-threshold=225'
  flags = ['-fdebug-info-for-profiling']
  flags += ['-fpseudo-probe-for-profiling', '-ffunction-sections', '-fno-unique-internal-linkage-names']
else
  profile = meson.project_source_root() / 'app.afdo'
  use_flag = '-fauto-profile='
  is_old = meson.get_compiler('c').version().version_compare('<13')
  tuning = is_old ? '-fno-tree-loop-if-convert' : '-fprofile-partial-training'
  flags = ['-gno-record-gcc-switches']
endif
flags += ['-g', '-ffile-prefix-map=' + meson.project_build_root() + '=.']

if import('fs').exists(profile)
  # Meson watches a command's files. The hash changes each command line, so all is rebuilt.
  hash = run_command('sha256sum', files(profile), check: true).stdout().split()[0]
  flags += tuning.split() + [use_flag + profile, '-DPROFILE_SHA256=' + hash]
endif
add_project_arguments(flags, language: 'c')
add_project_link_arguments('-Wl,--build-id', language: 'c')

executable('app', 'main.c')
