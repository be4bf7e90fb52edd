# For tests of mail about jobs.

# A stand-in for sendmail, which keeps each message, after its arguments, in a file of its own.
sendmail_to() {
	mkdir "$1"
	printf '#!/bin/sh\n{ echo "$*"; cat; } >%q/.$$ && mv %q/.$$ %q/$$\n' "$1" "$1" "$1" >sendmail
	chmod +x sendmail
	echo "sendmail = \"$PWD/sendmail\"" >>"$CREEL_CONF"
}

mails() { [ "$(find mail -name '[0-9]*' | wc -l)" -eq "$1" ]; }
