files() {
    local total=0 path
    for path in "$1"/*; do
        if [ -f "$path" ]; then
            total=$((total + 1))
        elif [ -d "$path" ]; then
            total=$((total + $(files "$path")))
        fi
    done
    echo "$total"
}
for folder in /usr/local/bin /root /bin /lib /dev /usr/include; do
    [ "$(count "$folder")" = "$(files "$folder")" ] || exit
done
