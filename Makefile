VERSION = 0.1.0

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/creel
BASHDIR ?= $(DATADIR)/bash-completion/completions
ZSHDIR ?= $(DATADIR)/zsh/site-functions
SYSCONFDIR ?= /etc
CFLAGS ?= -O2 -g
# Not taken from the environment, where conda, for one, gives BUILD another meaning.
BUILD = build
JOBS ?= $(shell nproc)

PACKAGES = libbsd libconfuse yaml-0.1 libxxhash jansson expat hwloc
# Silent, since make demo may be about to install pkg-config and the compiler.
pkg_config = $(shell pkg-config $(1) 2>/dev/null || :)
PACKAGE_CFLAGS := $(call pkg_config,--cflags $(PACKAGES))
# Loading these costs a command a third of a millisecond, so their archives are linked
# where there are any. A distribution's package sets ARCHIVES to nothing.
ARCHIVES ?= confuse yaml xxhash jansson expat unistring bsd md
archives = $(foreach l,$(1),$(shell $(CC) -print-file-name=lib$(l).a 2>/dev/null || :))
PACKAGE_ARCHIVES := $(wildcard $(call archives,$(ARCHIVES)))
MISSING_ARCHIVES := $(filter-out /%,$(call archives,$(ARCHIVES) c m))
PACKAGE_LIBS := $(PACKAGE_ARCHIVES) $(call pkg_config,--libs $(PACKAGES)) -lunistring
# Without the shared C library, the commands that scripts repeat save as much again, and the
# scheduler half its memory.
STATIC ?= $(if $(ARCHIVES),$(if $(MISSING_ARCHIVES),,creel-submit creel-cancel qdel creel-sched))
PMIX_CFLAGS := $(patsubst -I%,-isystem %,$(call pkg_config,--cflags pmix))
PMIX_LIBS := $(call pkg_config,--libs pmix)

SOURCE_FLAGS = -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Wall -Wextra -Ilib -I$(BUILD) \
	$(PACKAGE_CFLAGS) -DVERSION='"$(VERSION)"' -DSYSCONFDIR='"$(SYSCONFDIR)"' $(CPPFLAGS)
COMPILE = $(CC) $(SOURCE_FLAGS) $(WERROR) -ffunction-sections -fdata-sections $(CFLAGS)
# With an archive and --as-needed, each program loads only the libraries that it calls.
LINK = $(CC) $(CFLAGS) -Wl,--as-needed,--gc-sections $(BINDING) $(LDFLAGS) -o $@ \
	$(filter %.o,$^) $(filter %.a,$^) $(PACKAGE_LIBS) $(LDLIBS) -lm
# A shepherd's child must not bind symbols anew for each job, nor a setuid program at all late.
$(BUILD)/bin/creel-noded $(BUILD)/bin/creel-append: BINDING = -Wl,-z,now

# Whatever has "pmix" in its name is built only where libpmix is.
optional = $(if $(PMIX_LIBS),$(1),$(foreach f,$(1),$(if $(findstring pmix,$(f)),,$(f))))
LIBRARY = $(patsubst %.c,$(BUILD)/obj/%.o,$(call optional,\
	$(filter-out lib/static/%,$(wildcard lib/*/*.c))))
PROGRAMS = $(patsubst %.c,$(BUILD)/%,$(call optional,$(wildcard bin/*.c)))
TEST_PROGRAMS = $(patsubst %.c,$(BUILD)/%,$(wildcard t/unit/*.c t/bench/*.c t/tools/*.c)) \
	$(patsubst %.c,$(BUILD)/%.so,$(wildcard t/preload/*.c)) $(STATIC:%=$(BUILD)/t/preload/%)
MANUAL = $(wildcard man/*.[1-8])

all: $(PROGRAMS)

test-programs: all $(TEST_PROGRAMS)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) $(if $(findstring pmix,$<),$(PMIX_CFLAGS)) -MMD -MP -c -o $@ $<

$(BUILD)/libcreel.a: $(LIBRARY)
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/%: $(BUILD)/obj/%.o $(BUILD)/libcreel.a
	@mkdir -p $(@D)
	$(LINK) $(if $(findstring pmix,$(@F)),$(PMIX_LIBS) -pthread)

$(STATIC:%=$(BUILD)/bin/%): $(BUILD)/obj/lib/static/accounts.o
$(STATIC:%=$(BUILD)/bin/%): BINDING = -static -Wl,--fatal-warnings
$(STATIC:%=$(BUILD)/bin/%): PACKAGE_LIBS = $(PACKAGE_ARCHIVES)

# Nothing can be preloaded into a static command, so such tests run a dynamic twin.
$(BUILD)/t/preload/%: $(BUILD)/obj/bin/%.o $(BUILD)/libcreel.a
	@mkdir -p $(@D)
	$(LINK)

# These are loaded into any program, so they take none of the sanitizers in CFLAGS.
$(BUILD)/t/preload/%.so: t/preload/%.c
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(WERROR) -O2 -shared -fPIC -o $@ $<

# A snapshot is a memory image, so only a build of the same model may read it.
$(BUILD)/obj/lib/spool/snapshot.o: $(BUILD)/layout.h
$(BUILD)/layout.h: $(sort $(wildcard lib/model/*.[ch])) lib/base/coreset.h \
		lib/spool/snapshot.c lib/spool/layer.h
	@mkdir -p $(@D)
	@{ $(CC) -dumpmachine; cat $^; } | cksum | sed 's/\([0-9]*\).*/#define LAYOUT "\1"/' >$@

COMMANDS = $(notdir $(PROGRAMS))
CREEL_COMMANDS = $(filter creel%,$(COMMANDS))
PBS_COMMANDS = $(filter-out creel%,$(COMMANDS))
PBS_MANUAL = $(filter $(PBS_COMMANDS:%=man/%.1),$(MANUAL))
OWN = $(DESTDIR)$(DATADIR)/creel
HELPER = $(DESTDIR)$(BINDIR)/creel-append

# $(call install_commands,COMMANDS,PAGES)
define install_commands
install -d "$(DESTDIR)$(BINDIR)" "$(DESTDIR)$(BASHDIR)" "$(DESTDIR)$(ZSHDIR)"
install -m 755 $(1:%=$(BUILD)/bin/%) "$(DESTDIR)$(BINDIR)"
for command in $(1); do \
	ln -sfr "$(OWN)/completions/creel.bash" "$(DESTDIR)$(BASHDIR)/$$command" || exit; \
done
for page in $(2); do \
	install -D -m 644 -t "$(DESTDIR)$(MANDIR)/man$${page##*.}" $$page || exit; \
done
endef

install: install-creel install-pbs

install-creel: all
	install -D -m 644 -t "$(OWN)" conf/*
	for file in share/completions/* share/examples/* share/snakemake/*; do \
		install -D -m $$([ -x $$file ] && echo 755 || echo 644) $$file \
			"$(OWN)/$${file#share/}" || exit; \
	done
	install -D -m 644 -t "$(DESTDIR)$(DOCDIR)" README share/LICENSE share/CHANGELOG
	$(call install_commands,$(filter-out creel-append,$(CREEL_COMMANDS)),\
		$(filter-out $(PBS_MANUAL),$(MANUAL)))
	ln -sfr "$(OWN)/completions/creel.zsh" "$(DESTDIR)$(ZSHDIR)/_creel"
# creel-init --shared may have made the old one setuid, and users must go on submitting.
	install -m 755 $(BUILD)/bin/creel-append "$(HELPER).new"
	[ ! -u "$(HELPER)" ] || { chown --reference="$(HELPER)" "$(HELPER).new" && \
		chmod --reference="$(HELPER)" "$(HELPER).new"; }
	mv -f "$(HELPER).new" "$(HELPER)"

install-pbs: all
	$(call install_commands,$(PBS_COMMANDS),$(PBS_MANUAL))
	printf '#compdef %s\n_creel\n' '$(PBS_COMMANDS)' | \
		install -m 644 /dev/stdin "$(DESTDIR)$(ZSHDIR)/_creel_pbs"

# The PBS names go only if install-pbs put them there: they may be a real PBS's.
INSTALLED = $(patsubst bin/%.c,%,$(wildcard bin/creel*.c)) \
	$(shell [ -e "$(DESTDIR)$(ZSHDIR)/_creel_pbs" ] && echo $(PBS_COMMANDS))

uninstall:
	for command in $(INSTALLED); do \
		rm -f "$(DESTDIR)$(BINDIR)/$$command" "$(DESTDIR)$(BASHDIR)/$$command" \
			"$(DESTDIR)$(MANDIR)/man1/$$command.1" || exit; \
	done
	for page in $(notdir $(filter-out $(PBS_MANUAL),$(MANUAL))); do \
		rm -f "$(DESTDIR)$(MANDIR)/man$${page##*.}/$$page" || exit; \
	done
	rm -f "$(DESTDIR)$(ZSHDIR)/_creel" "$(DESTDIR)$(ZSHDIR)/_creel_pbs"
	rm -rf "$(OWN)" "$(DESTDIR)$(DOCDIR)"

RELEASE = creel-$(VERSION)

dist:
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/$(RELEASE).tar.gz --transform 's,^,$(RELEASE)/,S' --sort=name \
		--owner=0 --group=0 --numeric-owner --mode=go=rX --exclude-backups \
		Makefile README bin conf lib man share t .ci .clang-format .clang-tidy .gitignore

# From here to the tests, each target first installs the packages that it needs. Plain make does not.
deb: dist
	@sh share/packages.sh build deb
	@sh share/debian/build.sh $(VERSION) $(BUILD)

demo:
	@sh share/packages.sh build
	@$(MAKE) -s -j$(JOBS) all
	@PATH="$(abspath $(BUILD))/bin:$$PATH" bash share/demo.sh

test:
	@sh share/packages.sh build test
	@$(MAKE) -s -j$(JOBS) test-programs
	@BUILD="$(abspath $(BUILD))" bash t/run.sh $(TESTS)

bench:
	@sh share/packages.sh build bench
	@$(MAKE) -s -j$(JOBS) test-programs
	@for script in $(or $(BENCHES),t/bench/*.sh); do \
		BUILD="$(abspath $(BUILD))" bash $$script || exit; \
	done

soak:
	@sh share/packages.sh build
	@$(MAKE) -s -j$(JOBS) all $(BUILD)/t/tools/witness
	@BUILD="$(abspath $(BUILD))" bash t/soak.sh $(SOAK)

fuzz:
	@sh share/packages.sh build fuzz
	@BUILD="$(abspath $(BUILD))" bash t/fuzz/run.sh $(TARGETS)

test-sanitized:
	@$(MAKE) BUILD=$(BUILD)/sanitized STATIC= test \
		TESTS='$(or $(TESTS),$(filter-out %-model.bats,$(wildcard t/*.bats)))' \
		CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all'

CLIENTS = $(or $(TESTS),$(wildcard t/clients/*.bats))

# Snakemake and Cylc are Debian's. Dask and Parsl come from conda-forge.
test-clients: $(if $(filter %/dask.bats %/parsl.bats,$(CLIENTS)),$(BUILD)/clients/ready) \
		$(if $(filter %/cylc.bats,$(CLIENTS)),$(BUILD)/cylc/ready)
	@sh share/packages.sh build clients
	@$(MAKE) -s -j$(JOBS) all
	@BUILD="$(abspath $(BUILD))" BATS_TEST_TIMEOUT=600 bash t/run.sh $(CLIENTS)

$(BUILD)/clients/ready: t/clients/environment.yml
	@command -v micromamba >/dev/null || { echo "These tests need micromamba." >&2; exit 1; }
	micromamba create -q -y -p "$(abspath $(@D))" -f $<
	@touch $@

$(BUILD)/cylc/ready: t/clients/fetch-cylc.sh
	@sh share/packages.sh cylc
	bash $< $(@D)
	@touch $@

test-packages: deb
	@sh share/packages.sh packages
	@$(MAKE) -s -j$(JOBS) all
	@BUILD="$(abspath $(BUILD))" BATS_TEST_TIMEOUT=1800 bash t/run.sh t/packages/*.bats

C_FILES = $(wildcard bin/*.[ch] lib/*/*.[ch] t/*/*.[ch] share/examples/*.c)
SHELL_FILES = $(wildcard t/*.bats t/*.bash t/*.sh t/*/*.bats t/*/*.bash t/*/*.sh share/*.sh share/*/*.sh \
	share/*/*.bash share/debian/*.p* .ci/run)
FILES ?= $(C_FILES)

format:
	clang-format -i $(FILES)

# A folder of lib includes only from itself and those before it, and the top level stays as it is.
LAYERS = base static model sched spool describe client alps node site sim launch pbs

lint: lint-c
	@allowed=; for layer in $(LAYERS); do \
		allowed="$$allowed -e \"$$layer/"; \
		! grep '^#include ".*/' lib/$$layer/* | grep -vF $$allowed || exit; \
	done
	@! git ls-files | grep -vE '^(\.|(bin|conf|lib|man|share|t)/|(Makefile|README)$$)'
	shellcheck -x -P SCRIPTDIR $(SHELL_FILES)
	mandoc -Tlint -Wwarning $(MANUAL)

MPI_CFLAGS = $(patsubst -I%,-isystem %,$(call pkg_config,--cflags mpich))

# At its default depth the analyser alone would take a third of CI's time.
TIDY_FLAGS = -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=25000

lint-c: $(BUILD)/layout.h
	clang-format --dry-run -Werror $(FILES)
	printf '%s\n' $(filter %.c,$(FILES)) | xargs -P $(JOBS) -I{} \
		clang-tidy --quiet {} -- $(SOURCE_FLAGS) $(PMIX_CFLAGS) $(MPI_CFLAGS) $(TIDY_FLAGS)

clean:
	rm -rf $(BUILD)

.PHONY: all test-programs demo test bench soak fuzz test-sanitized test-clients test-packages \
	install install-creel install-pbs uninstall dist deb format lint lint-c clean
.SECONDARY:
.SUFFIXES:

-include $(wildcard $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d)
