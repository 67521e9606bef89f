# Two GNOME keyrings, each on a bus of its own: one open, and one that a test locks.
need_debian dbus-daemon dbus-daemon
need_debian dbus-send dbus-bin
need_debian gnome-keyring-daemon gnome-keyring
unset DISPLAY WAYLAND_DISPLAY GNOME_KEYRING_CONTROL XDG_DATA_HOME XDG_CONFIG_HOME

has_keyring() {
  dbus-send --session --print-reply --dest=org.freedesktop.secrets /org/freedesktop/secrets \
    org.freedesktop.Secret.Service.ReadAlias string:default | grep collection/login
}

for variable in CUBBYDB_TEST_KEYCHAIN CUBBYDB_TEST_KEYCHAIN_TO_LOCK; do
  export HOME=$DIR/${variable##*_}
  export XDG_RUNTIME_DIR=$HOME DBUS_SESSION_BUS_ADDRESS=unix:path=$HOME/bus
  mkdir -m 700 "$HOME"
  # This bus starts no service by itself, so it has no prompt with which to unlock a keyring.
  cat >"$HOME/bus.conf" <<XML
<busconfig>
  <listen>$DBUS_SESSION_BUS_ADDRESS</listen>
  <policy context="default">
    <allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>
  </policy>
</busconfig>
XML
  background dbus-daemon --nofork --config-file="$HOME/bus.conf"
  wait_for test -S "$HOME/bus"
  printf password >"$HOME/password"
  background sh -c 'exec gnome-keyring-daemon --foreground --unlock --components=secrets <~/password'
  wait_for has_keyring
  publish "$variable" "$DBUS_SESSION_BUS_ADDRESS"
done
