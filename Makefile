VERSION = 0.1.0

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
SYSCONFDIR ?= /etc
CFLAGS ?= -O2 -g
BUILD ?= build
JOBS ?= $(shell nproc)

PACKAGES = libbsd libconfuse yaml-0.1 libxxhash jansson expat hwloc
PACKAGE_CFLAGS := $(shell pkg-config --silence-errors --cflags $(PACKAGES))
# Loading these costs a command a third of a millisecond, so their archives are linked
# where there are any. A distribution's package sets ARCHIVES to nothing.
ARCHIVES ?= bsd md confuse yaml xxhash jansson expat
PACKAGE_ARCHIVES := $(wildcard $(foreach l,$(ARCHIVES),$(shell $(CC) -print-file-name=lib$(l).a)))
PACKAGE_LIBS := $(PACKAGE_ARCHIVES) $(shell pkg-config --silence-errors --libs $(PACKAGES))
PMIX_CFLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --silence-errors --cflags pmix))
PMIX_LIBS := $(shell pkg-config --silence-errors --libs pmix)

SOURCE_FLAGS = -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Wall -Wextra -Ilib -I$(BUILD) \
	$(PACKAGE_CFLAGS) -DVERSION='"$(VERSION)"' -DSYSCONFDIR='"$(SYSCONFDIR)"' $(CPPFLAGS)
COMPILE = $(CC) $(SOURCE_FLAGS) $(WERROR) $(CFLAGS)
# With an archive and --as-needed, each program loads only the libraries that it calls.
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed -o $@ $^ $(PACKAGE_LIBS) $(LDLIBS) -lm

# Whatever has "pmix" in its name is built only where libpmix is.
optional = $(if $(PMIX_LIBS),$(1),$(foreach f,$(1),$(if $(findstring pmix,$(f)),,$(f))))
LIBRARY = $(patsubst %.c,$(BUILD)/obj/%.o,$(call optional,$(wildcard lib/*/*.c)))
PROGRAMS = $(patsubst %.c,$(BUILD)/%,$(call optional,$(wildcard bin/*.c)))
TEST_PROGRAMS = $(patsubst %.c,$(BUILD)/%,$(wildcard t/unit/*.c t/bench/*.c t/tools/*.c)) \
	$(patsubst %.c,$(BUILD)/%.so,$(wildcard t/preload/*.c))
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
	$(LINK) $(if $(findstring pmix,$(@F)),$(PMIX_LIBS))

# These are loaded into any program, so they take none of the sanitizers in CFLAGS.
$(BUILD)/t/preload/%.so: t/preload/%.c
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(WERROR) -O2 -shared -fPIC -o $@ $<

# A snapshot is a memory image, so only a build of the same model may read it.
$(BUILD)/obj/lib/spool/snapshot.o: $(BUILD)/layout.h
$(BUILD)/layout.h: $(sort $(wildcard lib/model/*.[ch])) lib/base/coreset.h lib/spool/snapshot.c
	@mkdir -p $(@D)
	@{ $(CC) -dumpmachine; cat $^; } | cksum | sed 's/\([0-9]*\).*/#define LAYOUT "\1"/' >$@

install: all
	install -d $(DESTDIR)$(BINDIR) $(DESTDIR)$(DATADIR)/creel
	install -m 755 $(PROGRAMS) $(DESTDIR)$(BINDIR)
	install -m 644 conf/* $(DESTDIR)$(DATADIR)/creel
	for page in $(MANUAL); do \
		install -D -m 644 -t $(DESTDIR)$(MANDIR)/man$${page##*.} $$page || exit; \
	done

# These three first install the packages that they need. Plain make installs nothing.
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

test-sanitized:
	@$(MAKE) BUILD=$(BUILD)/sanitized test \
		TESTS='$(or $(TESTS),$(filter-out %-model.bats,$(wildcard t/*.bats)))' \
		CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all'

C_FILES = $(wildcard bin/*.[ch] lib/*/*.[ch] t/*/*.[ch] share/examples/*.c)
SHELL_FILES = $(wildcard t/*.bats t/*.bash t/*.sh t/*/*.bats t/*/*.bash t/*/*.sh share/*.sh share/*/*.sh .ci/run)
FILES ?= $(C_FILES)

format:
	clang-format -i $(FILES)

lint: lint-c
	shellcheck -x -P SCRIPTDIR $(SHELL_FILES)
	mandoc -Tlint -Wwarning $(MANUAL)

lint-c: $(BUILD)/layout.h
	clang-format --dry-run -Werror $(FILES)
	printf '%s\n' $(filter %.c,$(FILES)) | xargs -P $(JOBS) -I{} \
		clang-tidy --quiet {} -- $(SOURCE_FLAGS) $(PMIX_CFLAGS) -fno-caret-diagnostics

clean:
	rm -rf $(BUILD)

.PHONY: all test-programs demo test bench test-sanitized install format lint lint-c clean
.SECONDARY:
.SUFFIXES:

-include $(wildcard $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d)
