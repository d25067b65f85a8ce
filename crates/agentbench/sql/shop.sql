-- Web Shopping's catalogue. A product's number is its place in the user's file, less the entries that are skipped.

-- name: begin_import
create table data.products (
    number uinteger not null,
    asin varchar not null,
    query varchar not null,
    category varchar not null,
    num_terms uinteger not null,
    product varchar not null
);
-- A term's postings are the products that have it, and how often. See `search.rs` for their form.
create table data.terms (term varchar not null, num_products uinteger not null, postings blob not null)

-- name: finish_import
-- What a search needs of every product, so that a run starts without reading their text.
create table data.ranks as
select number, num_terms, (row_number() over (order by asin))::uinteger as asin_rank from data.products order by number;
-- Without it, a lookup reads the postings of 2,048 neighbouring terms too.
create index by_term on data.terms (term)

-- name: ranks
select num_terms, asin_rank from data.ranks order by number

-- name: postings
select term, num_products, postings from data.terms where term in (?)

-- name: products
select number, product from data.products where number in (?)

-- name: of_query
select number from data.products where query = $1 order by number

-- name: of_category
select number from data.products where category = $1 order by number
