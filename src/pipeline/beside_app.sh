# Starts $LODGE_APP, if it is set, and waits until it listens. The sandbox ends it along with this shell.
export EVIDENCE="$PWD/$EVIDENCE"
mkdir -p "$EVIDENCE"
if [ -n "${LODGE_APP:-}" ]; then
    export PORT=3000
    sh -c "$LODGE_APP" >"$EVIDENCE/app.log" 2>&1 </dev/null &
    app=$! waited=0 found=
    while [ -z "$found" ]; do
        # The sandbox has a network of its own, so whatever listens is the app. $PORT wins over a debugger's port.
        for table in /proc/net/tcp6 /proc/net/tcp; do
            [ -r $table ] || continue
            while read -r _ address _ state _; do
                [ "$state" = 0A ] && [ "$found" != $PORT ] && found=$((0x${address##*:}))
            done <$table
        done
        [ -n "$found" ] && break
        if ! kill -0 $app 2>/dev/null || [ $waited -ge 1200 ]; then
            echo "The app did not come to listen on a port. It printed:"
            tail -n 60 "$EVIDENCE/app.log"
            exit 1
        fi
        sleep 0.1
        waited=$((waited + 1))
    done
    export PORT="$found" APP_URL="http://localhost:$found"
fi

# A headless browser that prints a page's console and nothing of its own. It is in a sandbox already.
browser() {
    for name in chromium chromium-browser google-chrome google-chrome-stable ""; do
        command -v "$name" >/dev/null 2>&1 && break
    done
    [ -n "$name" ] || { echo "Install Chromium or Chrome."; return 127; }
    "$name" --headless --no-sandbox --disable-gpu --disable-background-networking --hide-scrollbars \
        --user-data-dir="$TMPDIR/browser" --enable-logging=stderr --virtual-time-budget=3000 "$@" 2>"$TMPDIR/browser.log"
    ended=$?
    sed -n 's/^.*:CONSOLE[^]]*\] /console: /p' "$TMPDIR/browser.log"
    [ $ended = 0 ] || tail -n 5 "$TMPDIR/browser.log"
    return $ended
}

# screenshot ADDRESS FILE WIDTH,HEIGHT
screenshot() {
    browser --window-size="${3:-1280,900}" --screenshot="$2" "$1" && [ -s "$2" ]
}
