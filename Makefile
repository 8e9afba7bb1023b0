# `make` builds out/bin/gridsmith and installs nothing. README.md describes the other targets.

VERSION := 0.2.0
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
# Some tests need NumPy, which `make test` installs for the system's own Python.
PYTHON ?= $(shell python3 -c 'import numpy' 2>/dev/null && echo python3 || echo /usr/bin/python3)

GRIDSMITH := out/bin/gridsmith
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wno-missing-field-initializers
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
# Without contraction, one seed gives one search on every machine.
LANGUAGE := -std=c11 -D_GNU_SOURCE -DGRIDSMITH_VERSION='"$(VERSION)"' -ffp-contract=off -Igenerator \
	-isystem /usr/include/lua5.4
# These four link statically, so that the binary can be copied to a GPU node.
LIBRARIES := -l:liblua5.4.a -l:libxxhash.a -l:libcsv.a -l:libz.a -lsqlite3 -ljansson -lm -ldl -lpthread

# In the wheel, so do these two.
BUNDLED := $(subst -lsqlite3 -ljansson,-l:libsqlite3.a -l:libjansson.a,$(LIBRARIES))

# The rest of the runtime is compiled only into artefacts.
RUNTIME := $(addprefix generator/runtime/,array_file.c call.c driver_cuda.c driver_host.c fill.c launch.c timer.c verdict.c)
# This library runs inside a captured program. The binary holds a copy of it.
RECORDER := $(wildcard generator/capture/recorder/*.c)
SOURCES := $(sort $(filter-out generator/runtime/% $(RECORDER),$(wildcard generator/*/*.c generator/*/*/*.c))) $(RUNTIME)
EMBEDDED := $(sort $(wildcard generator/script/lua/*.lua generator/script/lua/*/*.lua tuning/searches/*.lua \
	templates/artefact/* templates/python/*.* templates/python/package/*.py templates/report/* \
	$(addprefix generator/,$(addsuffix /*,compile/host device/kernels runtime/kinds runtime/library runtime/program runtime/python) compile/headers/*.h compile/compilers/launcher_entry.h device/*.py runtime/*.[ch])))
OBJECTS := $(SOURCES:%.c=out/obj/%.o) out/obj/embedded.o out/obj/recorder.o
CHECKED := $(patsubst out/obj/%,out/checked/%,$(OBJECTS))
UNIT_TESTS := $(patsubst %.c,out/checked/%,$(wildcard tests/unit/*.c))
JOBS := $(patsubst tuning/%.lua,%,$(wildcard tuning/*.lua))
PARALLEL := $(if $(findstring -j,$(MAKEFLAGS)),,-j$(shell nproc))

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all demo toolkit test test-programs test-gpu test-toolkits test-slurm lint types retune install deb bundle wheel clean \
	bench-capture bench-checks bench-costs bench-main bench-domain bench-kernels bench-search bench-operators bench-specialize bench-tuning

all: $(GRIDSMITH)

$(GRIDSMITH): $(OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -o $@

out/obj/%.o: %.c | out/obj/packages
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(CFLAGS) -MMD -MP -c $< -o $@

out/obj/packages:
	@sh tools/packages.sh check build && mkdir -p $(@D) && touch $@

out/obj/embedded.c: generator/base/embed.sh $(EMBEDDED) $(SOURCES)
	@mkdir -p $(@D)
	@sh $< "$$(cat $^ | cksum | cut -d' ' -f1)" $(EMBEDDED) >$@

out/obj/embedded.o out/checked/embedded.o: out/obj/embedded.c
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) -c $< -o $@

out/obj/recorder.so: $(RECORDER) generator/base/memory.c generator/base/text.c generator/capture/format.h \
		$(wildcard generator/capture/recorder/*.h) | out/obj/packages
	$(CC) $(LANGUAGE) $(WARNINGS) $(CFLAGS) -s -shared -fPIC -fvisibility=hidden -Wl,-z,defs $(filter %.c,$^) -ldl -lpthread -o $@

out/obj/recorder.o out/checked/recorder.o: generator/capture/recorder.S out/obj/recorder.so
	@mkdir -p $(@D)
	$(CC) -c $< -o $@

out/checked/%.o: %.c | out/obj/packages
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(SANITIZERS) -O1 -g -MMD -MP -c $< -o $@

out/checked/gridsmith: $(CHECKED)
	$(CC) $(SANITIZERS) $^ $(LIBRARIES) -o $@

out/checked/generator.a: $(filter-out out/checked/generator/cli/%,$(CHECKED))
	@rm -f $@ && $(AR) qcs $@ $^

$(UNIT_TESTS): %: %.o out/checked/generator.a
	$(CC) $(SANITIZERS) $^ $(LIBRARIES) -lcmocka -o $@

-include $(OBJECTS:.o=.d) $(CHECKED:.o=.d) $(UNIT_TESTS:=.d)

toolkit:
	@sh tools/toolkit.sh

demo:
	@sh tools/packages.sh install build demo
	@sh tools/toolkit.sh
	@$(MAKE) -s $(PARALLEL) all
	@sh tools/demo.sh $(GRIDSMITH)

test:
	@sh tools/packages.sh install build demo test
	@sh tools/toolkit.sh && sh tools/toolkit.sh 12.4 12.8 13.5 && sh tools/torch.sh
	@$(MAKE) -s $(PARALLEL) test-programs
	@$(PYTHON) tests/run.py unit e2e gpu $(ONLY:%=-k "%")

test-programs: $(GRIDSMITH) out/checked/gridsmith $(UNIT_TESTS)

# On a GPU node that lacks the build's packages, copy the binary there and add `-o out/bin/gridsmith`.
test-gpu: $(GRIDSMITH)
	@$(PYTHON) tests/run.py gpu --need-gpu $(AT_ONCE:%=-j %)

test-toolkits: $(GRIDSMITH)
	@sh tools/toolkit.sh all
	@$(PYTHON) tests/run.py e2e -k test_toolkits

test-slurm: $(GRIDSMITH)
	@sh tools/packages.sh install test slurm
	@$(PYTHON) tests/run.py slurm

bench-capture bench-checks bench-costs bench-main bench-domain bench-kernels bench-operators bench-specialize bench-tuning: bench-%: $(GRIDSMITH)
	@$(PYTHON) -m bench.$* $(ONLY)

bench-search: $(GRIDSMITH)
	@$(PYTHON) -m bench.search $(or $(SPACES),tuning/recordings) $(PRIORS)

retune: $(GRIDSMITH)
	@for job in $(JOBS); do $(GRIDSMITH) tune tuning/$$job.lua || exit; done

types:
	$(CC) $(LANGUAGE) $(WARNINGS) -Werror -fsyntax-only $(SOURCES) $(RECORDER)

lint: types
	@sh tools/lint.sh $(LANGUAGE)

install: $(GRIDSMITH)
	install -D -s $(GRIDSMITH) "$(DESTDIR)$(PREFIX)/bin/gridsmith"
	install -D -m 644 docs/gridsmith.1 "$(DESTDIR)$(PREFIX)/share/man/man1/gridsmith.1"
	install -D -m 644 templates/package/GridsmithConfig.cmake "$(DESTDIR)$(PREFIX)/share/cmake/Gridsmith/GridsmithConfig.cmake"
	sed s/@VERSION@/$(VERSION)/ templates/package/GridsmithConfigVersion.cmake >"$(DESTDIR)$(PREFIX)/share/cmake/Gridsmith/GridsmithConfigVersion.cmake"
	install -D -m 644 generator/script/lua/gridsmith.lua "$(DESTDIR)$(PREFIX)/share/gridsmith/lua/gridsmith.lua"
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/doc/gridsmith/docs" docs/*.md docs/*.png
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/doc/gridsmith" README.md CHANGELOG.md

deb: $(GRIDSMITH)
	rm -rf out/deb
	umask 022 && $(MAKE) -s install DESTDIR=out/deb PREFIX=/usr && mkdir out/deb/DEBIAN
	sed -e 's/@VERSION@/$(VERSION)/' -e "s/@ARCH@/$$(dpkg --print-architecture)/" templates/package/control >out/deb/DEBIAN/control
	dpkg-deb --root-owner-group --build out/deb out

# What the wheel holds. pyproject.toml's build hook calls this.
bundle: $(OBJECTS)
	rm -rf out/bundle
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(BUNDLED) -o out/obj/bundled
	$(MAKE) -s install -o out/obj/bundled GRIDSMITH=out/obj/bundled DESTDIR=out/bundle PREFIX=
	install -D "$$(command -v m4)" out/bundle/libexec/gridsmith/m4
	sh tools/wheel/notices.sh out/bundle/share/doc/gridsmith/notices

wheel:
	@sh tools/packages.sh install build bundle wheel
	@sh tools/wheel/build.sh

clean:
	rm -rf out/bin out/obj out/checked out/deb out/*.deb out/bundle out/gridsmith_cuda-*
