export SWIFT_BACKTRACE := enable=no

PREFIX ?= /usr/local
ROOT := $(DESTDIR)$(PREFIX)
PROGRAMS := .build/release
# Each of these takes work out of start-up, which is most of a login.
QUICK_START := -Xswiftc -Xfrontend -Xswiftc -prespecialize-generic-metadata -Xswiftc -use-ld=lld \
	-Xswiftc -Xfrontend -Xswiftc -disable-concrete-type-metadata-mangled-name-accessors \
	-Xswiftc -Xclang-linker -Xswiftc -static-libgcc \
	$(addprefix -Xlinker ,-L.build/static --as-needed --no-export-dynamic -zpack-relative-relocs)
DEMOS := demo demo-uaf demo-webauthn demo-sealed
VENV := .build/venv
PYTHON_SCRIPTS := $(shell grep -l '^\#!/usr/bin/env python3' scripts/* scripts/portable/* Tests/Tools/* 2>/dev/null)
LAST_RELEASE := e848e7c

.PHONY: build packages install uninstall deb dist $(DEMOS) test unit sanitize api-check lint format fuzz bench \
	bench-portable clean

packages:
	@scripts/install-packages build

# It installs nothing by itself, but waits for a target that does.
build: $(if $(filter packages deb dist test bench bench-portable $(DEMOS),$(MAKECMDGOALS)),packages)
	@scripts/install-packages --check build
	@# Swift asks for libstdc++ by name, so the archive has to be found before the shared library.
	@mkdir -p .build/static && ln -sf "$$(g++ -print-file-name=libstdc++.a)" .build/static/
	swift build -c release --static-swift-stdlib --disable-local-rpath $(QUICK_START)

# Each is MODE:SOURCE:TARGET. Debian's zsh looks in another folder under /usr than under any other prefix.
ZSH_FOLDER := $(if $(filter /usr,$(PREFIX)),vendor-completions,site-functions)
EXTENSION := $(wildcard Resources/extension/*.* Resources/extension/_locales/*/*)
FILES := 755:$(PROGRAMS)/tiqr-client:bin/tiqr-client 755:$(PROGRAMS)/tiqr-sandbox:bin/tiqr-sandbox \
	755:$(PROGRAMS)/tiqr-scan:libexec/tiqr-client/tiqr-scan \
	755:$(PROGRAMS)/tiqr-selection:libexec/tiqr-client/tiqr-selection \
	755:$(PROGRAMS)/tiqr-tpm:libexec/tiqr-client/tiqr-tpm \
	755:$(PROGRAMS)/tiqr-fido2:libexec/tiqr-client/tiqr-fido2 \
	644:man/tiqr-client.1:share/man/man1/tiqr-client.1 644:man/tiqr-sandbox.1:share/man/man1/tiqr-sandbox.1 \
	644:Resources/tiqr-client.desktop:share/applications/tiqr-client.desktop \
	644:Resources/completions/tiqr-client.bash:share/bash-completion/completions/tiqr-client \
	644:Resources/completions/_tiqr-client:share/zsh/$(ZSH_FOLDER)/_tiqr-client \
	644:Resources/completions/tiqr-client.fish:share/fish/vendor_completions.d/tiqr-client.fish \
	644:docs/formats.md:share/doc/tiqr-client/formats.md 644:scripts/decrypt.py:share/doc/tiqr-client/examples/decrypt.py \
	$(foreach file,$(wildcard docs/examples/*.*),644:$(file):share/doc/tiqr-client/examples/$(notdir $(file))) \
	$(foreach file,$(EXTENSION),644:$(file):share/tiqr-client/$(file:Resources/%=%))
part = $(word $1,$(subst :, ,$2))

# Under sudo, Swift is often not on the PATH. What `make build` left is installed then.
install: $(if $(shell command -v swift),build)
	@$(foreach file,$(FILES),install -D -m $(call part,1,$(file)) $(if $(filter 755:%,$(file)),-s) \
		$(call part,2,$(file)) "$(ROOT)/$(call part,3,$(file))" &&) echo "Installed in $(ROOT)"

uninstall:
	@rm -f $(foreach file,$(FILES),"$(ROOT)/$(call part,3,$(file))")
	@for folder in libexec share share/doc; do \
		find "$(ROOT)/$$folder/tiqr-client" -type d -empty -delete 2>/dev/null || true; done

deb: build
	@scripts/install-packages deb
	scripts/build-deb

dist: build
	@scripts/install-packages dist
	scripts/build-dist

$(DEMOS): build
	@scripts/$@

test: build unit $(VENV)
	@scripts/install-packages test
	@# More workers than cores, since most tests wait for a screen or a server.
	$(VENV)/bin/pytest -n 4

unit: packages
	swift test

# The test runner itself leaves memory behind at its exit, so leaks are not reported.
sanitize: packages
	ASAN_OPTIONS=detect_leaks=0 swift test --scratch-path .build/address --sanitize address
	swift test --scratch-path .build/thread --sanitize thread

api-check: packages
	swift package diagnose-api-breaking-changes $(LAST_RELEASE) --products OCRA TiqrProtocol UMFA

lint: $(VENV)
	swift format lint --strict --recursive --parallel Package.swift Plugins Sources Tests
	$(VENV)/bin/ruff check . $(PYTHON_SCRIPTS)
	$(VENV)/bin/ruff format --check . $(PYTHON_SCRIPTS)
	$(VENV)/bin/mypy $(PYTHON_SCRIPTS) docs/examples
	@scripts/install-packages lint
	@# A Node.js that is not Debian's would not find Debian's modules.
	NODE_PATH=/usr/share/nodejs eslint --no-eslintrc --config Tests/Extension/eslintrc.json --format unix Resources/extension
	tsc --project Tests/Extension

format: $(VENV)
	swift format --in-place --recursive --parallel Package.swift Plugins Sources Tests
	$(VENV)/bin/ruff format . $(PYTHON_SCRIPTS)

bench: build $(VENV)
	@scripts/install-packages bench
	$(VENV)/bin/python Tests/Tools/bench
	@$(MAKE) --no-print-directory bench-portable

bench-portable: dist $(VENV)
	@scripts/install-packages bench
	TIQR_TEST_PROGRAMS=.build/portable/tree/bin $(VENV)/bin/python Tests/Tools/bench logins pictures

fuzz: packages $(VENV)
	Tests/Tools/fuzz

clean:
	rm -rf .build

$(VENV): scripts/requirements.txt
	@scripts/install-packages python
	python3 -m venv $@
	$@/bin/pip install --quiet -r $<
	@touch $@
