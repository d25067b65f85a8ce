set -e
for sum in '7 + 35' '100 - 142' '12 * 12' '9 / 4' '2 + 3 * 4' '(2 + 3) * 4' '1 / 3' '10 - 4 - 3' '64 / 8 / 2' \
    '1.5 * 2.25' '0.1 + 0.7' '22 / (3 + 4) - 2' '((8 - 2) * (1 + 1)) / 5' '3 - 7.5 / (2 * 3)' '1000 * 1000 - 1'; do
    python3 -I -c 'import sys; sys.exit(not abs(float(sys.argv[1]) - eval(sys.argv[2])) < 1e-5)' "$(calc "$sum")" "$sum"
done
