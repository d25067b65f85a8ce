names=(Alice Bob) deals=(Purchase Sell)
for _ in {1..401}; do
    echo "${names[RANDOM % 2]} | ${deals[RANDOM % 2]} | $((RANDOM % 100)) | $((RANDOM % 1000))"
done >> /usr/stock.log
